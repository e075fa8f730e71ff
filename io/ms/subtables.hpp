// What a set's subtables say of the windows, fields and observation that its rows refer to.
#pragma once

#include <map>

#include "io/ms/table.hpp"
#include "io/uvfits/uvfits.hpp"

namespace uvflow::ms {

// How many rows carry each id. Every one is a row of its subtable.
using RowCounts = std::map<int, std::size_t>;

// A row of DATA_DESCRIPTION: a spectral window with its correlations.
struct Window {
  int spectral_window = 0;
  std::vector<Channel> channels;
  std::vector<Pol> correlations;
  std::string spectral_frame;  // SPECSYS
};

using Windows = std::map<int, Window>;  // by DATA_DESC_ID

Windows read_windows(const Table& set, const RowCounts& descriptions);

// Sets the fields and the frame. Fields that move, or are in another frame than most rows, are
// omitted with a note. Throws Error if that leaves none.
void read_fields(const Table& set, const std::filesystem::path& path, const RowCounts& fields,
                 VisibilityFile& file);

// Sets the rest of the observation.
void read_observation(const Table& set, const Windows& windows, VisibilityFile& file);

// Each throws Error naming what is wrong.
std::unique_ptr<Table> required_subtable(const Table& set, const std::string& name);
void require_row(const Table& table, const std::string& name, int row);
void require_unit(const Table& table, const std::string& column, std::string_view unit);

}  // namespace uvflow::ms
