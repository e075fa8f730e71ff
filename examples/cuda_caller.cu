// Planes are made, imaged and searched on the caller's own stream, and the host waits only once.

#include <cstdio>
#include <uvflow/uvflow.hpp>

namespace {

constexpr int side = 256, steps = 8;

// The plane of a source of 1 Jy that lies `north` pixels above the centre.
__global__ void observe(float2* plane, int north) {
  float sine = 0, cosine = 0;
  sincospif(2.0F * north * (static_cast<int>(blockIdx.x) - side / 2) / side, &sine, &cosine);
  plane[blockIdx.x * side + threadIdx.x] = {cosine / (side * side), sine / (side * side)};
}

__global__ void search(const float* image, int north, int* found) {
  if (fabsf(image[(side / 2 + north) * side + side / 2] - 1) < 1e-3F) ++*found;
}

void check(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

}  // namespace

int main() {
  uvflow::Imager imager;
  if (!imager.gpu_refusal().empty()) {
    std::printf("Skipped: %s\n", imager.gpu_refusal().c_str());
    return 77;
  }
  cudaStream_t stream = nullptr;
  float2* plane = nullptr;
  float* image = nullptr;
  int* found = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  check(cudaMalloc(&plane, side * side * sizeof *plane));
  check(cudaMalloc(&image, side * side * sizeof *image));
  check(cudaMallocHost(&found, sizeof *found));
  *found = 0;

  const uvflow::Planes planes{.values = {plane, uvflow::Element::complex64, {side, side}}};
  const uvflow::Images images{.dirty = {image, {side, side}}};
  for (int north = 0; north < steps; ++north) {
    observe<<<side, side, 0, stream>>>(plane, north);
    imager.enqueue(planes, {}, images, uvflow::CudaStream{stream});
    search<<<1, 1, 0, stream>>>(image, north, found);
  }
  check(cudaStreamSynchronize(stream));
  imager.wait();  // throws if any of the jobs failed

  std::printf("Found the source in %d of %d images on %s\n", *found, steps,
              imager.device_name().c_str());
  const bool found_all = *found == steps;
  check(cudaFreeHost(found));
  check(cudaFree(image));
  check(cudaFree(plane));
  check(cudaStreamDestroy(stream));
  return found_all ? 0 : 1;
}
