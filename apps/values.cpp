#include "apps/values.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <optional>

namespace uvflow {
namespace {

struct Unit {
  std::string_view spellings;  // each between blanks
  double size;
};

constexpr double degree = pi / 180;
constexpr Unit angle_units[] = {
    {" uas µas μas uasec uarcsec microarcsec microarcsecond microarcseconds ", degree / 3600e6},
    {" mas masec marcsec milliarcsec milliarcsecond milliarcseconds ", degree / 3600e3},
    {" asec as arcsec arcsecs arcsecond arcseconds \" ″ '' ", degree / 3600},
    {" amin am arcmin arcmins arcminute arcminutes ' ′ ", degree / 60},
    {" deg degs degree degrees d ° ", degree},
    {" mrad ", 1e-3},
    {" rad radian radians ", 1},
};
constexpr Unit wavelength_units[] = {
    {" lambda l λ wavelengths ", 1},
    {" klambda kl kλ ", 1e3},
    {" mlambda ml mλ ", 1e6},
    {" glambda gl gλ ", 1e9},
};
constexpr Unit length_units[] = {{" m metres meters ", 1}, {" km ", 1e3}};
constexpr Unit flux_units[] = {{" jy jy/beam ", 1},
                               {" mjy mjy/beam ", 1e-3},
                               {" ujy µjy μjy ujy/beam ", 1e-6},
                               {" njy ", 1e-9},
                               {" kjy ", 1e3}};
constexpr Unit byte_units[] = {
    {" k kib ", 0x1p10}, {" m mib ", 0x1p20}, {" g gib ", 0x1p30}, {" t tib ", 0x1p40},
    {" kb ", 1e3},       {" mb ", 1e6},       {" gb ", 1e9},       {" tb ", 1e12},
};

// Reads through a value, in which letter case and blanks mean nothing.
class Reader {
 public:
  Reader(std::string_view text, std::string_view expected) : text_(text), expected_(expected) {
    for (const unsigned char letter : text) rest_ += static_cast<char>(std::tolower(letter));
    skip(0);
  }

  [[nodiscard]] bool at_end() const { return rest_.empty(); }

  bool take(std::initializer_list<std::string_view> words) {
    const auto* word = std::find_if(words.begin(), words.end(),
                                    [&](std::string_view one) { return rest_.starts_with(one); });
    if (word != words.end()) skip(word->size());
    return word != words.end();
  }

  template <typename Number>
  std::optional<Number> try_number() {
    take({"+"});
    Number value{};
    const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), value);
    if (error != std::errc{}) return std::nullopt;
    skip(end - rest_.data());
    return value;
  }

  template <typename Number>
  Number number() {
    const std::optional<Number> value = try_number<Number>();
    if (!value) fail();
    return *value;
  }

  // Up to the next separator.
  std::string word() {
    std::string taken = rest_.substr(0, rest_.find_first_of(" :~,"));
    skip(taken.size());
    return taken;
  }

  // Passes `value` on, if all the text has been read and the condition holds.
  template <typename Value>
  [[nodiscard]] Value finish(Value value, bool condition = true) const {
    if (!at_end() || !condition) fail();
    return value;
  }

  [[noreturn]] void fail() const { throw Error(fmt::format("'{}' is not {}", text_, expected_)); }

 private:
  void skip(std::size_t count) { rest_.erase(0, rest_.find_first_not_of(' ', count)); }

  std::string_view text_, expected_;
  std::string rest_;
};

// Zero for a name that is not among them.
double size_of_unit(const std::string& name, std::span<const Unit> units) {
  for (const Unit& unit : units) {
    if (unit.spellings.find(' ' + name + ' ') != std::string_view::npos) return unit.size;
  }
  return 0;
}

double quantity(Reader reader, std::span<const Unit> units) {
  const auto number = reader.number<double>();
  const double value = number * size_of_unit(reader.word(), units);
  return reader.finish(value, value > 0 && std::isfinite(value));
}

}  // namespace

double parse_angle_rad(std::string_view text) {
  return quantity({text, "a positive angle with a unit, such as 0.2mas, 1.5asec, 2amin or 0.5deg"},
                  angle_units);
}

double parse_flux_jy(std::string_view text) {
  Reader reader(text, "a flux in Jy or with a unit, such as 0.008 or 8mJy");
  const auto number = reader.number<double>();
  const double unit = reader.at_end() ? 1 : size_of_unit(reader.word(), flux_units);
  return reader.finish(number * unit, number >= 0 && unit > 0);
}

Beam parse_beam(std::string_view text) {
  Reader reader(text, "a beam as FWHM or MAJOR,MINOR,ANGLE, such as 5asec or 2.2mas,0.9mas,163deg");
  const auto degrees = [&](bool may_be_bare) {
    const auto number = reader.number<double>();
    const double unit =
        may_be_bare && reader.at_end() ? degree : size_of_unit(reader.word(), angle_units);
    if (unit == 0) reader.fail();
    return number * unit / degree;
  };
  Beam beam;
  beam.major_deg = beam.minor_deg = degrees(false);
  if (reader.take({","})) {
    beam.minor_deg = degrees(false);
    if (!reader.take({","})) reader.fail();
    beam.angle_deg = std::remainder(degrees(true), 180);
  }
  return reader.finish(beam);
}

std::size_t parse_bytes(std::string_view text) {
  const double bytes = quantity({text, "a size with a unit, such as 512MiB or 4GiB"}, byte_units);
  return static_cast<std::size_t>(std::clamp(bytes, 1.0, 0x1p60));
}

std::pair<int, int> parse_size(std::string_view text) {
  Reader reader(text, "a size in pixels, such as 2048 or 2048x1024");
  const int width = reader.number<int>();
  const int height = reader.take({"x", "×", ",", "*"}) ? reader.number<int>() : width;
  return reader.finish(std::pair{width, height}, width > 0 && height > 0);
}

Weighting parse_weighting(std::string_view text) {
  Reader reader(text, "natural, uniform, or briggs with a robustness, such as briggs:0.5");
  if (reader.take({"natural"})) return reader.finish(Weighting{});
  if (reader.take({"uniform"})) return reader.finish(Weighting{Weighting::Scheme::uniform});
  if (!reader.take({"briggs", "robust"})) reader.fail();
  reader.take({":", "="});
  const auto robustness = reader.number<double>();
  return reader.finish(Weighting{Weighting::Scheme::briggs, robustness});
}

DeviceList parse_devices(std::string_view text) {
  Reader reader(text, "auto, cpu, cuda, cuda:N, a list such as cuda:0,1 or cuda:all");
  if (reader.take({"auto"})) return reader.finish(DeviceList{});
  if (reader.take({"cpu"})) {
    DeviceList list{DeviceChoice::Kind::cpu, {0}};
    while (reader.take({",cpu"})) list.indices.push_back(0);
    return reader.finish(list);
  }
  if (!reader.take({"cuda", "gpu"})) reader.fail();
  DeviceList list{DeviceChoice::Kind::cuda};
  if (!reader.take({":"})) return reader.finish(list);
  list.is_all = reader.take({"all"});
  if (list.is_all) return reader.finish(list);
  do {
    reader.take({"cuda:", "gpu:"});
    list.indices.push_back(reader.number<int>());
    if (list.indices.back() < 0) reader.fail();
  } while (reader.take({","}));
  return reader.finish(list);
}

std::vector<IndexRange> parse_index_ranges(std::string_view text) {
  Reader reader(text, "a list of indices from 0, such as 5 or 0-63,96-127 (both ends included)");
  std::vector<IndexRange> ranges;
  do {
    const auto first = reader.number<std::size_t>();
    ranges.push_back({first, reader.take({"-", "~", ".."}) ? reader.number<std::size_t>() : first});
  } while (reader.take({",", ";"}));
  return reader.finish(ranges);
}

int parse_plane_count(std::string_view text) {
  Reader reader(text, "a number of planes, or all");
  if (reader.take({"all"})) return reader.finish(one_plane_each);
  const int count = reader.number<int>();
  return reader.finish(count, count > 0);
}

void parse_uv_range(std::string_view text, ImageSettings& settings) {
  Reader reader(text, "a range with a unit, such as 1:50klambda, 100m:3km or :2Mlambda");
  const std::optional<double> min = reader.try_number<double>();
  const std::string min_unit = reader.word();
  if (!reader.take({":", "~", ","})) reader.fail();
  const std::optional<double> max = reader.try_number<double>();
  const std::string max_unit = reader.word();

  // An end without a unit takes the other's.
  const auto set = [&](double UvRange::*end, double value, const std::string& unit) {
    if (const double wavelengths = size_of_unit(unit, wavelength_units); wavelengths > 0) {
      settings.uv_wavelengths.*end = value * wavelengths;
    } else if (const double metres = size_of_unit(unit, length_units); metres > 0) {
      settings.uv_metres.*end = value * metres;
    } else {
      reader.fail();
    }
  };
  if (min) set(&UvRange::min, *min, min_unit.empty() ? max_unit : min_unit);
  if (max) set(&UvRange::max, *max, max_unit.empty() ? min_unit : max_unit);
  if (!reader.at_end() || (!min && !max)) reader.fail();
}

}  // namespace uvflow
