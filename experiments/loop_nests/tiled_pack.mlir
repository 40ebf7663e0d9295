// Packs a matrix of any size into 16x8 blocks, with loops tiled to match the blocks.
func.func @tiled_pack(%A: memref<?x?xf32>, %P: memref<?x?x16x8xf32>, %m: index, %n: index) {
  affine.for %it = 0 to %m step 16 {
    affine.for %jt = 0 to %n step 8 {
      affine.for %i = affine_map<(d0) -> (d0)>(%it) to min affine_map<(d0)[s0] -> (d0 + 16, s0)>(%it)[%m] {
        affine.for %j = affine_map<(d0) -> (d0)>(%jt) to min affine_map<(d0)[s0] -> (d0 + 8, s0)>(%jt)[%n] {
          %v = affine.load %A[%i, %j] : memref<?x?xf32>
          affine.store %v, %P[%i floordiv 16, %j floordiv 8, %i mod 16, %j mod 8] : memref<?x?x16x8xf32>
        }
      }
    }
  }
  return
}
