// Two three-point stencils fused with a shift of one, through a window of three rows.
func.func @fused_stencils(%A: memref<?xf32>, %W: memref<3xf32>, %B: memref<?xf32>, %n: index) {
  affine.for %i = 1 to affine_map<()[s0] -> (s0 - 1)>()[%n] {
    affine.if affine_set<(d0)[s0] : (d0 - 1 >= 0, s0 - d0 - 2 >= 0)>(%i)[%n] {
      %l = affine.load %A[%i - 1] : memref<?xf32>
      %r = affine.load %A[%i + 1] : memref<?xf32>
      %s = arith.addf %l, %r : f32
      affine.store %s, %W[%i mod 3] : memref<3xf32>
    }
    %j = affine.apply affine_map<(d0) -> (d0 - 1)>(%i)
    affine.if affine_set<(d0)[s0] : (d0 - 2 >= 0, s0 - d0 - 3 >= 0)>(%j)[%n] {
      %l = affine.load %W[(%j - 1) mod 3] : memref<3xf32>
      %r = affine.load %W[(%j + 1) mod 3] : memref<3xf32>
      %s = arith.addf %l, %r : f32
      affine.store %s, %B[%j] : memref<?xf32>
    }
  }
  return
}
