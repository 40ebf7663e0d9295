// Three loops coalesced into one. The source is flat and the destination is transposed.
func.func @delinearised_static(%A: memref<1920xf32>, %B: memref<20x12x8xf32>) {
  affine.for %t = 0 to 1920 {
    %k = affine.apply affine_map<(d0) -> (d0 mod 20)>(%t)
    %rest = affine.apply affine_map<(d0) -> (d0 floordiv 20)>(%t)
    %j = affine.apply affine_map<(d0) -> (d0 mod 12)>(%rest)
    %i = affine.apply affine_map<(d0) -> ((d0 floordiv 12) mod 8)>(%rest)
    %v = affine.load %A[%i * 240 + %j * 20 + %k] : memref<1920xf32>
    affine.store %v, %B[%k, %j, %i] : memref<20x12x8xf32>
  }
  return
}
