// A blocked copy of any length, after tiling by 64 and normalising both loops to start at 0.
func.func @tiled_normalised(%A: memref<?xf32>, %B: memref<?x64xf32>, %n: index) {
  affine.for %t = 0 to affine_map<()[s0] -> (s0 ceildiv 64)>()[%n] {
    affine.for %r = 0 to min affine_map<(d0)[s0] -> (64, s0 - d0 * 64)>(%t)[%n] {
      %i = affine.apply affine_map<(d0, d1) -> (d0 * 64 + d1)>(%t, %r)
      affine.if affine_set<(d0)[s0] : (s0 - d0 - 1 >= 0)>(%i)[%n] {
        %v = affine.load %A[%i] : memref<?xf32>
        affine.store %v, %B[%i floordiv 64, %i mod 64] : memref<?x64xf32>
      }
    }
  }
  return
}
