// Depth to space by 2, over one flat loop that was then tiled by a row of the output.
func.func @delinearised_shuffle(%A: memref<4x?x32xf32>, %B: memref<?xf32>, %rows: index) {
  affine.for %t = 0 to affine_map<()[s0] -> (s0 * 128)>()[%rows] step 64 {
    affine.for %r = 0 to 64 {
      %flat = affine.apply affine_map<(d0, d1) -> (d0 + d1)>(%t, %r)
      %y = affine.apply affine_map<(d0) -> (d0 floordiv 64)>(%flat)
      %x = affine.apply affine_map<(d0) -> (d0 mod 64)>(%flat)
      %v = affine.load %A[(%y mod 2) * 2 + %x mod 2, %y floordiv 2, %x floordiv 2] : memref<4x?x32xf32>
      affine.store %v, %B[%y * 64 + %x] : memref<?xf32>
    }
  }
  return
}
