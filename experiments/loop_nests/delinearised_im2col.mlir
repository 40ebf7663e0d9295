// The patches of a 3x3 convolution over 16 channels, with a loop for each part of the patch index.
func.func @delinearised_im2col(%A: memref<16x30x30xf32>, %B: memref<784x144xf32>) {
  affine.for %p = 0 to 784 {
    affine.for %c = 0 to 16 {
      affine.for %w = 0 to 9 {
        %q = affine.apply affine_map<(d0, d1) -> (d0 * 9 + d1)>(%c, %w)
        %v = affine.load %A[%q floordiv 9, %p floordiv 28 + (%q mod 9) floordiv 3, %p mod 28 + %q mod 3] : memref<16x30x30xf32>
        affine.store %v, %B[%p, %q] : memref<784x144xf32>
      }
    }
  }
  return
}
