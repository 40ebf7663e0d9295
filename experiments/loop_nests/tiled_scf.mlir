// Tiling on scf loops, where affine.min gives the size of each tile: 32 divides 384, and 8 divides 32.
func.func @tiled_scf(%A: memref<384xf32>, %B: memref<12x32xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  %c32 = arith.constant 32 : index
  %c384 = arith.constant 384 : index
  scf.for %t = %c0 to %c384 step %c32 {
    %outer = affine.min affine_map<(d0) -> (32, 384 - d0)>(%t)
    scf.for %u = %c0 to %outer step %c8 {
      %inner = affine.min affine_map<(d0, d1) -> (8, d1 - d0)>(%u, %outer)
      scf.for %r = %c0 to %inner step %c1 {
        %i = affine.apply affine_map<(d0, d1, d2) -> (d0 + d1 + d2)>(%t, %u, %r)
        %row = affine.apply affine_map<(d0) -> (d0 floordiv 32)>(%i)
        %column = affine.apply affine_map<(d0) -> (d0 mod 32)>(%i)
        %v = memref.load %A[%i] : memref<384xf32>
        memref.store %v, %B[%row, %column] : memref<12x32xf32>
      }
    }
  }
  return
}
