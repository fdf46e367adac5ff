// Spectra's Lanczos solver in float32 on S + u·uᵀ, as a C function for solvers.py.
#include <Eigen/Sparse>
#include <Spectra/SymEigsSolver.h>

namespace {

struct SparsePlusRankOne {
  using Scalar = float;
  Eigen::Map<const Eigen::SparseMatrix<float, Eigen::RowMajor>> s;
  Eigen::Map<const Eigen::VectorXf> u;

  Eigen::Index rows() const { return u.size(); }
  Eigen::Index cols() const { return u.size(); }
  void perform_op(const float* in, float* out) const {
    Eigen::Map<const Eigen::VectorXf> x(in, u.size());
    Eigen::Map<Eigen::VectorXf> y(out, u.size());
    y.noalias() = s * x;
    y += u.dot(x) * u;
  }
};

}  // namespace

// Writes the converged eigenvectors to out, one after another.
extern "C" void top(int n, int k, float tolerance, const int* starts, const int* columns, const float* values,
                    const float* u, float* out) {
  SparsePlusRankOne op{{n, n, starts[n], starts, columns, values}, {u, n}};
  Spectra::SymEigsSolver<SparsePlusRankOne> solver(op, k, std::min(n, std::max(20, 2 * k + 1)));
  solver.init();
  const auto found = solver.compute(Spectra::SortRule::LargestAlge, 10000, tolerance);
  Eigen::Map<Eigen::MatrixXf>(out, n, found) = solver.eigenvectors();
}
