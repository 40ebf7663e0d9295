// The lower triangle of a square matrix, tiled by 16, which keeps the guard of the loop it came from.
func.func @tiled_triangle(%L: memref<?x?xf32>, %U: memref<?x?xf32>, %n: index) {
  affine.for %it = 0 to affine_map<()[s0] -> (s0 ceildiv 16)>()[%n] {
    affine.for %jt = 0 to affine_map<(d0) -> (d0 + 1)>(%it) {
      affine.for %i = max affine_map<(d0, d1) -> (d0 * 16, d1 * 16, 0)>(%it, %jt) to min affine_map<(d0)[s0] -> (d0 * 16 + 16, s0)>(%it)[%n] {
        affine.for %j = affine_map<(d0) -> (d0 * 16)>(%jt) to min affine_map<(d0, d1)[s0] -> (d0 * 16 + 16, d1 + 1, s0)>(%jt, %i)[%n] {
          affine.if affine_set<(d0, d1) : (d0 - d1 >= 0)>(%i, %j) {
            %v = affine.load %L[%i, %j] : memref<?x?xf32>
            affine.store %v, %U[%j, %i] : memref<?x?xf32>
          }
        }
      }
    }
  }
  return
}
