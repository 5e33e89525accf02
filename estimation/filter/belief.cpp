#include "estimation/filter/belief.hpp"

#include <algorithm>
#include <cmath>

namespace twind::estimation {
namespace {

/// Rows of `width` entries, without the entry at `removed`, and cut or padded to `columns`.
std::vector<double> with_columns(std::span<const double> rows, std::size_t width,
                                 std::size_t removed, std::size_t columns) {
  std::vector<double> result(width == 0 ? 0 : rows.size() / width * columns);
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const std::size_t column = i % width;
    if (column != removed) result[i / width * columns + column - (column > removed)] = rows[i];
  }
  return result;
}

/// The same for both the rows and the columns of `count` square matrices.
std::vector<double> resized(std::span<const double> matrices, std::size_t count, std::size_t size,
                            std::size_t removed, std::size_t columns) {
  const std::vector<double> rows = with_columns(matrices, size, removed, columns);
  std::vector<double> result(count * columns * columns);
  for (std::size_t row = 0; row < count * size; ++row) {
    const std::size_t within = row % size;
    if (within == removed) continue;
    std::copy_n(rows.data() + row * columns, columns,
                result.data() + (row / size * columns + within - (within > removed)) * columns);
  }
  return result;
}

void transform_rows(std::span<double> rows, std::size_t width, std::span<const double> matrix,
                    std::size_t count) {
  std::vector<double> row(count);
  for (; !rows.empty(); rows = rows.subspan(width)) {
    for (std::size_t i = 0; i < count; ++i) row[i] = dot(matrix.subspan(i * count, count), rows);
    std::ranges::copy(row, rows.begin());
  }
}

void transform_squares(std::span<double> squares, std::size_t size, std::span<const double> matrix,
                       std::size_t count) {
  for (; !squares.empty(); squares = squares.subspan(size * size)) {
    transform_rows(squares.first(size * size), size, matrix, count);
    for (std::size_t i = 0; i < size; ++i) {
      for (std::size_t j = 0; j < i; ++j) std::swap(squares[i * size + j], squares[j * size + i]);
    }
    transform_rows(squares.first(size * size), size, matrix, count);
  }
}

}  // namespace

void Hindsight::update(const Innovation& innovation) {
  const std::size_t width = innovation.gradient.size();
  std::vector<double> seen(shift.size());  // Each column's covariance with the reading.
  for (std::size_t i = 0; i < seen.size(); ++i) {
    seen[i] = dot(innovation.gradient, std::span(cross).subspan(i * width));
  }
  for (std::size_t i = 0; i < seen.size(); ++i) {
    const double gain = seen[i] / innovation.variance();
    shift[i] += gain * innovation.value;
    for (std::size_t j = 0; j < seen.size(); ++j) covariance[i * seen.size() + j] -= gain * seen[j];
    for (std::size_t j = 0; j < width; ++j) cross[i * width + j] -= gain * innovation.cross[j];
  }
}

std::optional<std::size_t> Belief::column_of(SlowError::Of of, std::size_t subject) const {
  for (std::size_t k = 0; k < errors.size(); ++k) {
    if (errors[k].of == of && errors[k].subject == subject) return first_error() + k;
  }
  return std::nullopt;
}

std::size_t Belief::add_error(SlowError::Of of, std::size_t subject) {
  resize(size(), size() + 1);
  errors.push_back({of, static_cast<std::uint32_t>(subject)});
  drift.push_back(0);
  decay.resize(size());
  return size() - 1;
}

void Belief::remove_error(std::size_t column) {
  const auto at = static_cast<std::ptrdiff_t>(column);
  errors.erase(errors.end() - (std::ssize(drift) - at));
  drift.erase(drift.begin() + at);
  decay.erase(decay.begin() + at);
  if (errors.empty()) decay.clear();
  context.disturbance.clear();
  resize(column, size() - 1);
}

void Belief::resize(std::size_t removed, std::size_t columns) {
  const std::size_t before = size();
  const std::size_t slots = before == 0 ? 0 : guess_slopes.size() / before;
  covariance_slopes = resized(covariance_slopes, slots, before, removed, columns);
  guess_slopes = with_columns(guess_slopes, before, removed, columns);
  corrections = with_columns(corrections, before, removed, columns);
  hindsight.cross = with_columns(hindsight.cross, before, removed, columns);
  const std::vector<double> entries = resized(covariance.entries(), 1, before, removed, columns);
  covariance = Covariance(std::vector<double>(columns));
  std::ranges::copy(entries, covariance.entries().begin());
  jacobian.clear();
}

void Belief::stir(std::size_t column, double per_second, double sd) {
  decay[column] = per_second;
  drift[column] = sd * std::sqrt(2 * per_second);
}

void Belief::restart(std::size_t column, double sd) {
  covariance.restart(column, sd);
  const std::size_t width = size();
  for (std::vector<double>* rows :
       {&covariance_slopes, &guess_slopes, &corrections, &hindsight.cross}) {
    for (std::size_t at = column; at < rows->size(); at += width) (*rows)[at] = 0;
  }
  for (std::size_t at = column * width; at < covariance_slopes.size(); at += width * width) {
    std::fill_n(covariance_slopes.data() + at, width, 0.0);
  }
}

void Belief::scale(std::size_t column, double factor) {
  const std::size_t width = size();
  for (const std::span<double> squares : {covariance.entries(), std::span(covariance_slopes)}) {
    for (std::size_t at = column; at < squares.size(); at += width) squares[at] *= factor;
    for (std::size_t at = column * width; at < squares.size(); at += width * width) {
      for (double& entry : squares.subspan(at, width)) entry *= factor;
    }
  }
  for (std::vector<double>* rows : {&guess_slopes, &hindsight.cross}) {
    for (std::size_t at = column; at < rows->size(); at += width) (*rows)[at] *= factor;
  }
}

void Belief::inflate_since_start(std::size_t count, const std::function<void()>& inflate) {
  if (hindsight.cross.empty()) return inflate();
  const Covariance before = covariance;
  inflate();
  for (std::size_t i = 0; i < count; ++i) {
    for (std::size_t j = 0; j < count; ++j) {
      hindsight.covariance[i * hindsight.shift.size() + j] += covariance(i, j) - before(i, j);
      hindsight.cross[i * size() + j] += covariance(i, j) - before(i, j);
    }
  }
}

void Belief::transform(std::span<const double> matrix, std::size_t count) {
  Covariance after = covariance;
  transform_squares(after.entries(), size(), matrix, count);
  if (!after.symmetrise()) return;
  covariance = std::move(after);
  transform_squares(covariance_slopes, size(), matrix, count);
  transform_rows(guess_slopes, size(), matrix, count);
  transform_rows(corrections, size(), matrix, count);
  transform_rows(hindsight.cross, size(), matrix, count);
}

}  // namespace twind::estimation
