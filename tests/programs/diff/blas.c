/* Stands in for one of CUDA's libraries, which sets itself up at its first use. */
#include <cuda_runtime.h>
#include <p2psim.h>

void blas_multiply(void);

P2PSIM_KERNEL(multiply, sizeof(void *))
{
    (void)launch;
}

void blas_multiply(void)
{
    static void *workspace;
    if (!workspace) {
        cudaMalloc(&workspace, sizeof(double));
    }
    P2PSIM_LAUNCH(multiply, 1, 1, NULL, &workspace);
}
