#include "pipeline/polarisation.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>

#include "kernels/error.hpp"
#include "pipeline/recipe.hpp"

namespace uvflow {
namespace {

constexpr std::array all_pols{Pol::I,  Pol::Q,  Pol::U,  Pol::V,  Pol::RR, Pol::LL,
                              Pol::RL, Pol::LR, Pol::XX, Pol::YY, Pol::XY, Pol::YX};
constexpr std::array<std::string_view, 12> all_names{"I",  "Q",  "U",  "V",  "RR", "LL",
                                                     "RL", "LR", "XX", "YY", "XY", "YX"};

struct Formula {
  Pol stokes, first, second;
  Complex first_factor, second_factor;
};

constexpr Complex one{1, 0}, minus_one{-1, 0}, plus_i{0, 1}, minus_i{0, -1};
constexpr std::array<Formula, 8> formulas{{
    {Pol::I, Pol::XX, Pol::YY, one, one},
    {Pol::Q, Pol::XX, Pol::YY, one, minus_one},
    {Pol::U, Pol::XY, Pol::YX, one, one},
    {Pol::V, Pol::XY, Pol::YX, minus_i, plus_i},
    {Pol::I, Pol::RR, Pol::LL, one, one},
    {Pol::Q, Pol::RL, Pol::LR, one, one},
    {Pol::U, Pol::RL, Pol::LR, minus_i, plus_i},
    {Pol::V, Pol::RR, Pol::LL, one, minus_one},
}};

int code_of(Pol pol) { return static_cast<int>(pol); }

bool is_cross_hand(Pol pol) {
  return pol == Pol::RL || pol == Pol::LR || pol == Pol::XY || pol == Pol::YX;
}

std::optional<int> index_of(Pol pol, std::span<const Pol> correlations) {
  const auto found = std::find(correlations.begin(), correlations.end(), pol);
  if (found == correlations.end()) return std::nullopt;
  return static_cast<int>(found - correlations.begin());
}

std::optional<Recipe> find_recipe(Pol wanted, std::span<const Pol> correlations, float scale) {
  // A cross hand's image is complex, and a real image would lose half of it.
  if (is_cross_hand(wanted)) return std::nullopt;
  if (const auto index = index_of(wanted, correlations)) return Recipe{wanted, {{*index, one}}};
  for (const Formula& formula : formulas) {
    const auto first = index_of(formula.first, correlations);
    const auto second = index_of(formula.second, correlations);
    if (formula.stokes == wanted && first && second) {
      return Recipe{
          wanted,
          {{*first, formula.first_factor * scale}, {*second, formula.second_factor * scale}}};
    }
  }
  return std::nullopt;
}

void sort_in_axis_order(std::vector<Pol>& pols) {
  std::sort(pols.begin(), pols.end(),
            [](Pol a, Pol b) { return std::abs(code_of(a)) < std::abs(code_of(b)); });
  pols.erase(std::unique(pols.begin(), pols.end()), pols.end());
}

bool fits_one_axis(const std::vector<Pol>& pols) {
  for (std::size_t i = 1; i < pols.size(); ++i) {
    const bool same_kind = (code_of(pols[i]) > 0) == (code_of(pols[0]) > 0);
    const int step = code_of(pols[i]) - code_of(pols[i - 1]);
    if (!same_kind || step != code_of(pols[1]) - code_of(pols[0])) return false;
  }
  return true;
}

}  // namespace

std::string_view name_of(Pol pol) {
  const auto index = index_of(pol, all_pols);
  return index ? all_names.at(*index) : "unlabelled";
}

std::string names_of(std::span<const Pol> pols) {
  std::vector<std::string_view> names;
  for (const Pol pol : pols) names.push_back(name_of(pol));
  return fmt::format("{}", fmt::join(names, ", "));
}

std::optional<Pol> pol_from_code(int code) {
  if (code < -8 || code > 4 || code == 0) return std::nullopt;
  return static_cast<Pol>(code);
}

std::vector<Pol> parse_polarisations(std::string_view text) {
  std::string letters;
  for (const unsigned char letter : text) {
    if (letter != ',' && letter != ' ') letters += static_cast<char>(std::toupper(letter));
  }
  std::vector<Pol> pols;
  for (std::string_view rest = letters; !rest.empty() || pols.empty();) {
    const auto* name =
        std::find_if(all_names.begin(), all_names.end(),
                     [&](std::string_view known) { return rest.starts_with(known); });
    if (name == all_names.end()) {
      throw Error(fmt::format("'{}' is not a list of polarisations: try I, IQUV or XX,YY", text));
    }
    pols.push_back(all_pols.at(name - all_names.begin()));
    rest.remove_prefix(name->size());
  }
  sort_in_axis_order(pols);
  if (!fits_one_axis(pols)) {
    throw Error(fmt::format(
        "{} cannot share a FITS STOKES axis, whose steps are even: ask for IQUV, or run twice",
        names_of(pols)));
  }
  return pols;
}

std::vector<Pol> formable_polarisations(std::span<const Pol> correlations) {
  std::vector<Pol> formable;
  for (const Pol pol : all_pols) {
    if (find_recipe(pol, correlations, 1)) formable.push_back(pol);
  }
  return formable;
}

Recipe recipe_for(Pol wanted, std::span<const Pol> correlations, StokesConvention convention) {
  const float scale = convention == StokesConvention::mean ? 0.5F : 1.0F;
  if (auto recipe = find_recipe(wanted, correlations, scale)) return *recipe;
  if (correlations.size() == 1 && correlations[0] == Pol::none) {
    throw Error(fmt::format("cannot form {}: the planes name no polarisation", name_of(wanted)));
  }
  const std::vector<Pol> formable = formable_polarisations(correlations);
  throw Error(fmt::format(
      "cannot form {} from {}{}; {}", name_of(wanted), names_of(correlations),
      is_cross_hand(wanted) ? " (cross hands are imaged only as Stokes parameters)" : "",
      formable.empty() ? "a cross hand without its partner gives no polarisation"
                       : "the data can give " + names_of(formable)));
}

std::vector<Recipe> recipes_for(std::span<const Pol> wanted, std::span<const Pol> correlations,
                                StokesConvention convention) {
  std::vector<Recipe> recipes;
  recipes.reserve(wanted.size());
  for (const Pol pol : wanted) recipes.push_back(recipe_for(pol, correlations, convention));
  return recipes;
}

std::vector<int> correlations_in(std::span<const Recipe> recipes) {
  std::vector<int> taken;
  for (const Recipe& recipe : recipes) {
    for (const Recipe::Term& term : recipe.terms) {
      if (std::ranges::count(taken, term.correlation) == 0) taken.push_back(term.correlation);
    }
  }
  return taken;
}

std::vector<Pol> default_plane_polarisations(std::span<const Pol> correlations) {
  const std::vector<Pol> formable = formable_polarisations(correlations);
  if (index_of(Pol::I, formable) && index_of(Pol::Q, formable) && index_of(Pol::U, formable) &&
      index_of(Pol::V, formable)) {
    return {Pol::I, Pol::Q, Pol::U, Pol::V};
  }
  std::vector<Pol> pols;
  std::copy_if(correlations.begin(), correlations.end(), std::back_inserter(pols),
               [](Pol pol) { return !is_cross_hand(pol); });
  // With cross hands alone, these are the two Stokes parameters that they give.
  if (pols.empty()) pols = formable;
  if (pols.empty()) pols = {Pol::I};  // which recipe_for refuses, with the reason
  sort_in_axis_order(pols);
  return pols;
}

}  // namespace uvflow
