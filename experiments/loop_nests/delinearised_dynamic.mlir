// A flat index of rows and columns of any size, taken apart again by the number of columns.
func.func @delinearised_dynamic(%A: memref<?x?xf32>, %B: memref<?xf32>, %m: index, %n: index) {
  affine.for %i = 0 to %m {
    affine.for %j = 0 to %n {
      %flat = affine.apply affine_map<(d0, d1)[s0] -> (d0 * s0 + d1)>(%i, %j)[%n]
      %row = affine.apply affine_map<(d0)[s0] -> (d0 floordiv s0)>(%flat)[%n]
      %column = affine.apply affine_map<(d0)[s0] -> (d0 mod s0)>(%flat)[%n]
      %v = affine.load %A[%row, %column] : memref<?x?xf32>
      affine.store %v, %B[%flat] : memref<?xf32>
    }
  }
  return
}
