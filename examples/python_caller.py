"""Images a polarised source at the phase centre. CuPy or PyTorch arrays would serve as well."""

import numpy as np

import uvflow

uvw_m = np.random.default_rng(1).normal(scale=300, size=(2000, 3))
frequencies_hz = np.linspace(1.3e9, 1.4e9, 8)
values = np.full((2000, 8, 2), [1.2, 0.8], np.complex64)

imager = uvflow.Imager()
data = uvflow.Visibilities(uvw_m, frequencies_hz, values, correlations=("XX", "YY"))
settings = uvflow.Settings(pols="IQ", width=256, height=256, pixel_rad=2e-5, weighting="briggs")
images = imager.image(data, settings)  # images.dirty is [polarisation][y][x]
print(images.result()["plan"], imager.timings()["bottleneck"])

np.testing.assert_allclose(images.dirty[:, 128, 128], [1, 0.2], rtol=1e-3)
