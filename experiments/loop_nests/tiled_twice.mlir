// A transpose of any size, tiled by 64 for the cache and again by 8 for registers.
func.func @tiled_twice(%A: memref<?x?xf32>, %B: memref<?x?xf32>, %m: index, %n: index) {
  affine.for %i0 = 0 to %m step 64 {
    affine.for %j0 = 0 to %n step 64 {
      affine.for %i1 = affine_map<(d0) -> (d0)>(%i0) to min affine_map<(d0)[s0] -> (d0 + 64, s0)>(%i0)[%m] step 8 {
        affine.for %j1 = affine_map<(d0) -> (d0)>(%j0) to min affine_map<(d0)[s0] -> (d0 + 64, s0)>(%j0)[%n] step 8 {
          affine.for %i = affine_map<(d0) -> (d0)>(%i1) to min affine_map<(d0, d1)[s0] -> (d1 + 8, d0 + 64, s0)>(%i0, %i1)[%m] {
            affine.for %j = affine_map<(d0) -> (d0)>(%j1) to min affine_map<(d0, d1)[s0] -> (d1 + 8, d0 + 64, s0)>(%j0, %j1)[%n] {
              %v = affine.load %A[%i, %j] : memref<?x?xf32>
              affine.store %v, %B[%j, %i] : memref<?x?xf32>
            }
          }
        }
      }
    }
  }
  return
}
