"""What kind of point is this? The second-derivative test, and a look at f near the point.

docs/descent.md describes the method. Every test compares f with itself, so multiplying f by a
positive number does not change the verdict.
"""

from typing import Literal, NamedTuple

import torch
from torch import Tensor
from torch.autograd import functional

from mcrl_torch.descent.objectives import Objective

Status = Literal["minimum", "saddle", "maximum", "flat", "not_converged", "diverged"]

NEAR = 1e-6  # descent has converged if it is this close to a point where the gradient is zero
ROUNDING = 1e-12  # a smaller curvature, as a share of the largest, may be rounding error


class Derivatives(NamedTuple):
    """The first and second derivatives of f at one point."""

    point: Tensor  # [variables]
    gradient: Tensor  # [variables]
    hessian: Tensor  # [variables, variables]

    def newton_step(self) -> Tensor:
        """x - H^-1 g: where the gradient is zero, if f is quadratic. NaN if H is not finite."""
        if not self.hessian.isfinite().all():
            return self.point * torch.nan
        return self.point - torch.linalg.pinv(self.hessian, hermitian=True) @ self.gradient

    def curvatures(self) -> Tensor:
        """The Hessian's eigenvalues, from lowest to highest. NaN if it is not finite."""
        if not self.hessian.isfinite().all():
            return self.point * torch.nan
        return torch.linalg.eigvalsh(self.hessian)


def gradient(objective: Objective, point: Tensor) -> Tensor:
    """[variables]: the first derivatives of `objective` at `point`, [variables]."""
    return functional.jacobian(lambda at: objective(*at), point)


def derivatives(objective: Objective, point: Tensor) -> Derivatives:
    """The derivatives of `objective` at `point`, [variables], by autograd."""
    hessian = functional.hessian(lambda at: objective(*at), point)
    return Derivatives(point, gradient(objective, point), hessian)


def judge(objective: Objective, point: Tensor) -> Status:
    """The kind of point that `point`, [variables], is for `objective`."""
    if _is_constant(objective, point):
        return "flat"
    here = derivatives(objective, point)
    if not _is_stationary(here):
        return "not_converged"
    closer = derivatives(objective, here.newton_step())
    signs = _curvature_signs(here, closer)
    if 0 in signs and not {1, -1} <= signs:
        return "flat"
    rises, falls, is_smooth = _try_small_steps(objective, closer)
    if not is_smooth:  # then the Hessian does not describe f
        if rises.any() and falls.any():
            return "saddle"
        if len(point) > 1:  # f may do the opposite between the directions that were tried
            return "flat"
        return "minimum" if rises.all() else "maximum" if falls.all() else "flat"
    if {1, -1} <= signs:
        return "saddle"
    return "minimum" if 1 in signs else "maximum"


def _near(point: Tensor) -> float:
    return max(NEAR, 1e-9 * point.abs().max().item())


def _is_constant(objective: Objective, point: Tensor) -> bool:
    """Whether f changes near `point` only by rounding error, as sin(x)^2 + cos(x)^2 does."""
    steps = torch.linspace(-1000, 1000, 21, dtype=point.dtype) * _near(point)
    values, slopes = _probe(objective, point[:, None] + torch.kron(torch.eye(len(point)), steps))
    if (slopes.sign().mean(dim=1).abs() == 1).any():  # rounding errors do not keep one sign
        return False
    rounding = 1e-15 * values.abs().min()
    return bool(slopes.abs().max() <= rounding and values.max() - values.min() <= rounding)


def _is_stationary(here: Derivatives) -> bool:
    """Whether, in each direction, the curvature brings the slope to zero within NEAR."""
    if not here.hessian.isfinite().all():
        return not here.gradient.any()
    curvatures, directions = torch.linalg.eigh(here.hessian)
    sizes = curvatures.abs() + ROUNDING * curvatures.abs().max()
    return bool(((here.gradient @ directions).abs() <= _near(here.point) * sizes).all())


def _curvature_signs(here: Derivatives, closer: Derivatives) -> set[int]:
    """1 where f curves up, -1 where it curves down, and 0 where we cannot be sure.

    Descent stops near a stationary point, not on it. At 0.001, x^3 curves up as a minimum does.
    But its curvature is much smaller one Newton step `closer`, and a minimum's is not.
    """
    curvatures = here.curvatures()
    error = 10 * (curvatures - closer.curvatures()).abs() + ROUNDING * curvatures.abs().max()
    return set(torch.where(curvatures.abs() > error, curvatures.sign(), 0).int().tolist())


def _try_small_steps(objective: Objective, at: Derivatives) -> tuple[Tensor, Tensor, bool]:
    """For steps along each axis and each eigenvector: whether f rises, and whether it falls.

    Also whether f changes as the Hessian predicts. At a sharp corner, as in abs(x), it does not.
    """
    centre, near = at.point, _near(at.point)
    curvatures, directions = torch.linalg.eigh(at.hessian.nan_to_num(0, 0, 0))
    steps = near * _with_opposites(torch.hstack([torch.eye(len(centre)), directions]))
    values, slopes = _probe(objective, centre[:, None] + steps)
    value, largest = objective(*centre).detach(), curvatures.abs().max()
    size = 1 + centre.abs().max()

    by_slope = (steps * slopes).sum(0)  # the change of f, from the slope at the end of each step
    rounding = ROUNDING * (value.abs() + largest * size**2)
    has_jump = (values - value).abs() > 2 * by_slope.abs() + rounding
    change = torch.where(has_jump, values - value, by_slope)

    has_corner = (slopes - at.hessian @ steps).abs().max() > 10 * largest * near
    along_curvature = change[-2 * len(centre) :] * curvatures.sign().repeat_interleave(2)
    has_its_sign = along_curvature >= -ROUNDING * largest * size * near
    is_smooth = values.isfinite().all() & has_its_sign.all() & ~has_corner & ~has_jump.any()
    return change > 0, change < 0, bool(is_smooth)


def _with_opposites(directions: Tensor) -> Tensor:
    """Each column of `directions`, followed by its opposite."""
    return torch.stack([directions, -directions], dim=2).flatten(1)


def _probe(objective: Objective, points: Tensor) -> tuple[Tensor, Tensor]:
    """f and its gradient at each column of `points`."""
    points = points.clone().requires_grad_()
    values = objective(*points)
    return values.detach(), torch.autograd.grad(values.sum(), points)[0]
