// A reshape from 8x6x10 to 48x10, fused with one from 48x10 to 8x60.
func.func @fused_reshapes(%A: memref<8x6x10xf32>, %B: memref<8x60xf32>) {
  affine.for %i = 0 to 8 {
    affine.for %j = 0 to 60 {
      %flat = affine.apply affine_map<(d0, d1) -> (d0 * 60 + d1)>(%i, %j)
      %row = affine.apply affine_map<(d0) -> (d0 floordiv 10)>(%flat)
      %column = affine.apply affine_map<(d0) -> (d0 mod 10)>(%flat)
      %again = affine.apply affine_map<(d0, d1) -> (d0 * 10 + d1)>(%row, %column)
      %v = affine.load %A[%again floordiv 60, (%again mod 60) floordiv 10, %again mod 10] : memref<8x6x10xf32>
      affine.store %v, %B[%i, %j] : memref<8x60xf32>
    }
  }
  return
}
