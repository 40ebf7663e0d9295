// Zero padding fused into a convolution whose loop over columns was split into an edge and an interior.
func.func @fused_pad_conv(%A: memref<?xf32>, %K: memref<3xf32>, %B: memref<?xf32>, %n: index) {
  affine.for %x = 0 to min affine_map<()[s0] -> (1, s0)>()[%n] {
    affine.for %k = 0 to 3 {
      %p = affine.apply affine_map<(d0, d1) -> (d0 + d1 - 1)>(%x, %k)
      affine.if affine_set<(d0)[s0] : (d0 >= 0, s0 - d0 - 1 >= 0)>(%p)[%n] {
        %a = affine.load %A[%p] : memref<?xf32>
        %w = affine.load %K[%k] : memref<3xf32>
        %m = arith.mulf %a, %w : f32
        affine.store %m, %B[%x] : memref<?xf32>
      }
    }
  }
  affine.for %x = 1 to affine_map<()[s0] -> (s0 - 1)>()[%n] {
    affine.for %k = 0 to 3 {
      %p = affine.apply affine_map<(d0, d1) -> (d0 + d1 - 1)>(%x, %k)
      affine.if affine_set<(d0)[s0] : (d0 >= 0, s0 - d0 - 1 >= 0)>(%p)[%n] {
        %a = affine.load %A[%p] : memref<?xf32>
        %w = affine.load %K[%k] : memref<3xf32>
        %m = arith.mulf %a, %w : f32
        affine.store %m, %B[%x] : memref<?xf32>
      }
    }
  }
  return
}
