// Where and when the simulated observations happen, as FITS records it. The source transits at
// J2000.0 exactly, so that there is no precession between the antennas and the coordinates.
#pragma once

#include "io/fits/header_builder.hpp"
#include "io/simulate/array.hpp"
#include "io/simulate/predictor.hpp"

namespace uvflow::simulate {

inline constexpr double right_ascension_deg = 180;
inline constexpr double reference_jd = 2451544.5;  // 0 h on the day

// From the reference date to when the source is at this hour angle.
double days_at(double hour);

// The phase centre, the frame, the date and the names.
void add_observation_cards(HeaderBuilder& header, double declination_deg);

void add_axis(HeaderBuilder& header, int number, std::string_view type, double value, double step,
              double pixel = 1, std::string_view unit = {});
void add_stokes_axis(HeaderBuilder& header, int number, std::span<const Pol> correlations);
void add_frequency_axis(HeaderBuilder& header, int number, const Steps& band_hz);

// The AIPS AN extension.
std::vector<std::byte> antenna_table(const Array& array, Basis basis);

}  // namespace uvflow::simulate
