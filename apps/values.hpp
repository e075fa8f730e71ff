// Option values as people type them. Each parser throws Error with an example of what it takes.
#pragma once

#include <string_view>
#include <utility>

#include "uvflow/uvflow.hpp"

namespace uvflow {

double parse_angle_rad(std::string_view text);                        // 1.5asec
std::pair<int, int> parse_size(std::string_view text);                // 2048 or 2048x1024
Weighting parse_weighting(std::string_view text);                     // briggs:0.5
DeviceList parse_devices(std::string_view text);                      // cuda:0,1
std::vector<IndexRange> parse_index_ranges(std::string_view text);    // 0-63,100
int parse_plane_count(std::string_view text);                         // 8 or all
std::size_t parse_bytes(std::string_view text);                       // 4GiB
void parse_uv_range(std::string_view text, ImageSettings& settings);  // 100m:20klambda

double parse_flux_jy(std::string_view text);  // 0.008 or 8mJy
Beam parse_beam(std::string_view text);       // 2mas or 2mas,1mas,-17deg

}  // namespace uvflow
