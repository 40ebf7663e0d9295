// Blocks of 128 threads, each with four elements, over a 64x512 matrix.
func.func @delinearised_threads(%A: memref<64x512xf32>, %B: memref<512x64xf32>) {
  affine.parallel (%block, %thread) = (0, 0) to (64, 128) {
    affine.for %lane = 0 to 4 {
      %flat = affine.apply affine_map<(d0, d1, d2) -> (d0 * 512 + d1 * 4 + d2)>(%block, %thread, %lane)
      affine.if affine_set<(d0) : (32767 - d0 >= 0)>(%flat) {
        %v = affine.load %A[%flat floordiv 512, %flat mod 512] : memref<64x512xf32>
        affine.store %v, %B[%flat mod 512, %flat floordiv 512] : memref<512x64xf32>
      }
    }
  }
  return
}
