// An scf loop of any length, split into its whole tiles of 16 and a remainder. Both keep the old tile size.
func.func @tiled_peeled(%A: memref<?xf32>, %n: index, %x: f32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c16 = arith.constant 16 : index
  %whole = affine.apply affine_map<()[s0] -> (s0 - s0 mod 16)>()[%n]
  scf.for %t = %c0 to %whole step %c16 {
    %size = affine.min affine_map<(d0)[s0] -> (16, s0 - d0)>(%t)[%n]
    scf.for %r = %c0 to %size step %c1 {
      %i = affine.apply affine_map<(d0, d1) -> (d0 + d1)>(%t, %r)
      memref.store %x, %A[%i] : memref<?xf32>
    }
  }
  scf.for %t = %whole to %n step %c16 {
    %size = affine.min affine_map<(d0)[s0] -> (16, s0 - d0)>(%t)[%n]
    scf.for %r = %c0 to %size step %c1 {
      %i = affine.apply affine_map<(d0, d1) -> (d0 + d1)>(%t, %r)
      memref.store %x, %A[%i] : memref<?xf32>
    }
  }
  return
}
