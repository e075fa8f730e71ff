#include "io/ms/main_rows.hpp"

#include <algorithm>

#include "io/fits/dates.hpp"
#include "kernels/error.hpp"

namespace uvflow::ms {
namespace {

constexpr const char* spectrum_column = "WEIGHT_SPECTRUM";

// Many sets have the column with no cells, or with nothing but zeros.
bool has_filled_weight_spectrum(const Table& set, std::size_t row_samples) {
  if (!set.has_column(spectrum_column)) return false;
  const std::size_t batch_rows = divide_up(std::size_t{1} << 18, row_samples);
  for (RowRange rows; rows.first < set.row_count(); rows.first += rows.count) {
    rows.count = std::min(batch_rows, set.row_count() - rows.first);
    rows.count = set.count_alike(spectrum_column, rows);
    const Shape shape = set.shape(spectrum_column, rows.first);
    if (shape.empty()) continue;
    const std::vector<float> weights = set.read<float>(spectrum_column, rows, shape);
    if (std::ranges::any_of(weights, [](float weight) { return weight != 0; })) return true;
  }
  return false;
}

}  // namespace

MainRows::MainRows(std::unique_ptr<Table> set, std::string data_column, const Windows& windows,
                   const VisibilityInput& packed)
    : set_(std::move(set)),
      data_column_(std::move(data_column)),
      row_samples_(packed.channel_count() * packed.correlations.size()) {
  uses_weight_spectrum_ = has_filled_weight_spectrum(*set_, row_samples_);
  for (const auto& entry : windows) {
    const Window& window = entry.second;
    const auto known = std::ranges::find_if(forms_, [&](const Form& form) {
      return form.correlations == window.correlations &&
             form.channel_count == window.channels.size();
    });
    form_indices_[entry.first] = known - forms_.begin();
    if (known != forms_.end()) continue;
    Form& form = forms_.emplace_back(Form{window.correlations, window.channels.size()});
    if (form.correlations == packed.correlations) continue;
    const VisibilityInput own{.layout = packed_layout(form.channel_count, form.correlations.size()),
                              .correlations = form.correlations,
                              .convention = packed.convention,
                              .setups = {{.channels = window.channels}}};
    form.transcoder.emplace(own, packed);
  }
}

void MainRows::pack_index(std::size_t first_row, std::span<PackedIndex> rows) const {
  const RowRange range{first_row, rows.size()};
  const auto times_s = set_->read<double>("TIME", range);
  const auto fields = set_->read<std::int32_t>("FIELD_ID", range);
  const auto descriptions = set_->read<std::int32_t>("DATA_DESC_ID", range);
  for (std::size_t i = 0; i < rows.size(); ++i) {
    rows[i] = {times_s[i] / seconds_per_day + mjd_zero_jd, fields[i], descriptions[i]};
  }
}

void MainRows::pack_baselines(std::size_t first_row, std::span<PackedBaseline> rows) const {
  const RowRange range{first_row, rows.size()};
  const auto uvw_m = set_->read<double>("UVW", range, {3});
  const auto first = set_->read<std::int32_t>("ANTENNA1", range);
  const auto second = set_->read<std::int32_t>("ANTENNA2", range);
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const auto seconds = [&](std::size_t axis) { return uvw_m[3 * i + axis] / light_speed_m_s; };
    rows[i] = {seconds(0), seconds(1), seconds(2), first[i], second[i]};
  }
}

void MainRows::pack_samples(std::size_t first_row, std::span<PackedSample> samples) const {
  const std::size_t row_count = samples.size() / row_samples_;
  const auto descriptions = set_->read<std::int32_t>("DATA_DESC_ID", {first_row, row_count});
  for (std::size_t done = 0; done < row_count;) {
    const Form& form = form_of(descriptions[done]);
    RowRange rows{first_row + done, 1};
    while (done + rows.count < row_count && &form_of(descriptions[done + rows.count]) == &form) {
      ++rows.count;
    }
    if (uses_weight_spectrum_) rows.count = set_->count_alike(spectrum_column, rows);
    pack_run(rows, form, samples.subspan(done * row_samples_, rows.count * row_samples_));
    done += rows.count;
  }
}

const MainRows::Form& MainRows::form_of(int description) const {
  const auto found = form_indices_.find(description);
  if (found == form_indices_.end()) throw Error("the set changed while it was being read");
  return forms_[found->second];
}

void MainRows::pack_run(RowRange rows, const Form& form, std::span<PackedSample> samples) const {
  const Shape shape{form.correlations.size(), form.channel_count};
  const std::size_t own_samples = shape[0] * shape[1];
  if (!form.transcoder) {
    if (own_samples < row_samples_) std::fill(samples.begin(), samples.end(), PackedSample{});
    return read_samples(rows, shape, samples.data(), row_samples_);
  }
  std::vector<PackedSample> own(rows.count * own_samples);
  read_samples(rows, shape, own.data(), own_samples);
  RawRows raw{.count = static_cast<std::uint32_t>(rows.count)};
  raw.parts[samples_part] = std::as_bytes(std::span(own)).data();
  raw.strides[samples_part] = own_samples * sizeof(PackedSample);
  form.transcoder->pack(raw, samples);
}

void MainRows::read_samples(RowRange rows, const Shape& shape, PackedSample* samples,
                            std::size_t row_stride) const {
  const std::size_t correlations = shape[0], channels = shape[1];
  const auto values = set_->read<std::complex<float>>(data_column_, rows, shape);
  const auto flags = set_->read<std::uint8_t>("FLAG", rows, shape);
  const auto row_flags = set_->read<std::uint8_t>("FLAG_ROW", rows);
  // Sets that were joined from several may have a spectrum in some rows only.
  const bool by_channel =
      uses_weight_spectrum_ && !set_->shape(spectrum_column, rows.first).empty();
  const auto weights = by_channel ? set_->read<float>(spectrum_column, rows, shape)
                                  : set_->read<float>("WEIGHT", rows, {correlations});

  for (std::size_t row = 0, from = 0; row < rows.count; ++row) {
    PackedSample* to = samples + row * row_stride;
    for (std::size_t channel = 0; channel < channels; ++channel) {
      const float* weight = &weights[by_channel ? from : row * correlations];
      for (std::size_t i = 0; i < correlations; ++i, ++from) {
        const bool flagged = (flags[from] | row_flags[row]) != 0;
        *to++ = {values[from].real(), values[from].imag(), flagged ? 0 : weight[i]};
      }
    }
  }
}

}  // namespace uvflow::ms
