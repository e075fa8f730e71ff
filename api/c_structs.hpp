// Between the C interface's structs and the C++ interface's. Each throws Error for a bad member.
#pragma once

#include <cstring>

#include "uvflow/uvflow.h"
#include "uvflow/uvflow.hpp"

namespace uvflow::c {

template <typename T>
T* require(T* pointer, const char* name) {
  if (pointer == nullptr) throw Error(std::string(name) + " is null");
  return pointer;
}

// Throws unless a caller's struct has the `known` bytes of this version, and only zeros after them.
void check_size(const void* given, std::size_t known, const char* name);

// Every struct is at its first version, so none that is smaller is valid.
template <typename Struct>
Struct& sized(Struct* given, const char* name) {
  check_size(require(given, name), sizeof(Struct), name);
  return *given;
}

PipelineSettings from_c(const uvflow_pipeline_settings* given);
ImageSettings from_c(const uvflow_settings* given);
Planes from_c(const uvflow_planes* given);
Visibilities from_c(const uvflow_visibilities* given);
Images from_c(const uvflow_images* given);
MutableView from_c(const uvflow_array* given);
ModelImage from_c(const uvflow_model* given);
Sampling from_c(const uvflow_sampling* given);
PredictionSettings from_c(const uvflow_prediction_settings* given);
PredictionOptions from_c(const uvflow_prediction_options* given);
FileOptions from_c(const uvflow_file_options* given);
std::vector<std::string> from_c(const char* const* texts, std::size_t count, const char* name);

uvflow_array to_c(const View& view);
void store(const std::vector<Pol>& pols, std::span<std::int32_t, 4> codes);
void store(const Result& result, uvflow_result& to);
void store(const Timings& timings, uvflow_timings& to);

}  // namespace uvflow::c
