// From a model and an observation to a new UVFITS.
#pragma once

#include "io/batch/batch.hpp"

namespace uvflow {

struct Prediction {
  std::filesystem::path model;
  std::filesystem::path observation;
  bool subtracts = false;
};

// Writes FOLDER/<stem>-predicted.uvfits or -subtracted.uvfits, for the field at the model's centre.
// Of the settings it uses the folder, the fields, the reports, overwrite, epsilon and corrects_w.
// A failure is the error of the report's one outcome.
RunReport predict_file(Pipeline& imager, const Prediction& prediction,
                       const BatchSettings& settings, const BatchObserver& observer = {});

}  // namespace uvflow
