// A matrix product tiled by 32, with the tile bounds that a tiling pass writes for any size.
func.func @tiled_matmul(%A: memref<256x512xf32>, %B: memref<512x128xf32>, %C: memref<256x128xf32>) {
  affine.for %it = 0 to 256 step 32 {
    affine.for %jt = 0 to 128 step 32 {
      affine.for %kt = 0 to 512 step 32 {
        affine.for %i = affine_map<(d0) -> (d0)>(%it) to min affine_map<(d0) -> (d0 + 32, 256)>(%it) {
          affine.for %j = affine_map<(d0) -> (d0)>(%jt) to min affine_map<(d0) -> (d0 + 32, 128)>(%jt) {
            affine.for %k = affine_map<(d0) -> (d0)>(%kt) to min affine_map<(d0) -> (d0 + 32, 512)>(%kt) {
              %a = affine.load %A[%i, %k] : memref<256x512xf32>
              %b = affine.load %B[%k, %j] : memref<512x128xf32>
              %c = affine.load %C[%i, %j] : memref<256x128xf32>
              %p = arith.mulf %a, %b : f32
              %s = arith.addf %c, %p : f32
              affine.store %s, %C[%i, %j] : memref<256x128xf32>
            }
          }
        }
      }
    }
  }
  return
}
