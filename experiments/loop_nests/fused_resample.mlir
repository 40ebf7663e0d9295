// Upsampling by two, fused with a pooling of pairs that undoes it.
func.func @fused_resample(%A: memref<?x?xf32>, %B: memref<?x?xf32>, %h: index, %w: index) {
  affine.for %y = 0 to %h {
    affine.for %x = 0 to %w {
      affine.for %dy = 0 to 2 {
        affine.for %dx = 0 to 2 {
          %uy = affine.apply affine_map<(d0, d1) -> (d0 * 2 + d1)>(%y, %dy)
          %ux = affine.apply affine_map<(d0, d1) -> (d0 * 2 + d1)>(%x, %dx)
          affine.if affine_set<(d0, d1)[s0, s1] : (s0 * 2 - d0 - 1 >= 0, s1 * 2 - d1 - 1 >= 0)>(%uy, %ux)[%h, %w] {
            %v = affine.load %A[%uy floordiv 2, %ux floordiv 2] : memref<?x?xf32>
            %o = affine.load %B[%y, %x] : memref<?x?xf32>
            %s = arith.addf %v, %o : f32
            affine.store %s, %B[%y, %x] : memref<?x?xf32>
          }
        }
      }
    }
  }
  return
}
