"""The same image, and the same prediction, from ducc0's gridder and from uvflow."""

import ducc0
import numpy as np

import uvflow

random = np.random.default_rng(1)
uvw = random.uniform(-200, 200, (1000, 3))
freq = np.array([1.4e8, 1.5e8])
vis = random.normal(size=(1000, 4)).astype(np.float32).view(np.complex64)
wgt = random.uniform(1, 2, vis.shape).astype(np.float32)
nx, ny, pixel = 96, 64, 3e-3

# fmt: off
dirty = ducc0.wgridder.vis2dirty(
    uvw=uvw, freq=freq, vis=vis, wgt=wgt, npix_x=nx, npix_y=ny, pixsize_x=pixel, pixsize_y=pixel,
    epsilon=1e-5, do_wgridding=True, divide_by_n=False,
)
# fmt: on

imager = uvflow.Imager()
data = uvflow.Visibilities(uvw * [1, -1, 1], freq, vis, weights=wgt)
images = imager.image(data, uvflow.Settings(width=nx, height=ny, pixel_rad=pixel, epsilon=1e-5))
same = images.dirty.T * images.result()["weight_sums"][0]

error = np.linalg.norm(same - dirty) / np.linalg.norm(dirty)
print(f"relative difference: {error:.1e}")
assert error < 2e-5

# fmt: off
vis = ducc0.wgridder.dirty2vis(
    uvw=uvw, freq=freq, dirty=dirty, pixsize_x=pixel, pixsize_y=pixel,
    epsilon=1e-5, do_wgridding=True, divide_by_n=False,
)
# fmt: on

model = uvflow.ModelImage(np.ascontiguousarray(dirty.T), pixel)
same = imager.predict(model, uvflow.Sampling(uvw * [1, -1, 1], freq), epsilon=1e-5).values

error = np.linalg.norm(same - vis) / np.linalg.norm(vis)
print(f"relative difference of the prediction: {error:.1e}")
assert error < 2e-5
