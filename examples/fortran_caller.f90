! Images one plane through the C interface. Shapes are given slowest axis first, which is the
! reverse of Fortran's order.
program fortran_caller
  use, intrinsic :: iso_c_binding
  implicit none

  integer(c_int32_t), parameter :: uvflow_float32 = 0, uvflow_complex64 = 2

  type, bind(c) :: uvflow_array
    type(c_ptr) :: data = c_null_ptr
    integer(c_int32_t) :: element = 0, rank = 0
    integer(c_int64_t) :: shape(4) = 0, strides(4) = 0
  end type

  type, bind(c) :: uvflow_planes
    integer(c_size_t) :: size
    type(uvflow_array) :: values, weights
    integer(c_int32_t) :: correlations(4) = 0, stokes_is_sum = 0, has_origin = 0
    integer(c_int64_t) :: u_origin = 0, v_origin = 0
    real(c_double) :: u_step_wavelengths = 0, v_step_wavelengths = 0
  end type

  type, bind(c) :: uvflow_images
    integer(c_size_t) :: size
    type(uvflow_array) :: dirty, psf, restored, model, residual
  end type

  interface
    integer(c_int) function uvflow_create(settings, imager) bind(c)
      import
      type(c_ptr), value :: settings
      type(c_ptr), intent(out) :: imager
    end function

    integer(c_int) function uvflow_image_planes(imager, planes, settings, images, stream, result) &
        bind(c)
      import
      type(c_ptr), value :: imager, settings, stream, result
      type(uvflow_planes) :: planes
      type(uvflow_images) :: images
    end function

    subroutine uvflow_destroy(imager) bind(c)
      import
      type(c_ptr), value :: imager
    end subroutine
  end interface

  complex(c_float_complex), target :: plane(16, 8)
  real(c_float), target :: image(16, 8)
  type(uvflow_planes) :: planes
  type(uvflow_images) :: images
  type(c_ptr) :: imager

  plane = (1, 0)
  planes%size = c_sizeof(planes)
  planes%values = uvflow_array(c_loc(plane), uvflow_complex64, 2, [8, 16, 0, 0])
  images%size = c_sizeof(images)
  images%dirty = uvflow_array(c_loc(image), uvflow_float32, 2, [8, 16, 0, 0])

  if (uvflow_create(c_null_ptr, imager) /= 0) error stop "no imager"
  if (uvflow_image_planes(imager, planes, c_null_ptr, images, c_null_ptr, c_null_ptr) /= 0) then
    error stop "no image"
  end if
  call uvflow_destroy(imager)

  print *, "peak", maxval(image), "at", maxloc(image)
  if (any(maxloc(image) /= [9, 5])) error stop "the source is not at the centre"
end program
