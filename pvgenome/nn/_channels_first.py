"""The forms of the pointwise layers that follow a convolution, whose channels are a point's coordinates."""

from pvgenome.nn._activation import TangentActivation
from pvgenome.nn._charts import Exp0, Log0
from pvgenome.nn._flat_norm import TangentBatchNorm
from pvgenome.nn._norm import GyroBatchNorm, LorentzBatchNorm
from pvgenome.nn._residual import GyroResidual


class Exp0_1d(Exp0):
    """``Exp0``, with its arguments, for (batch, channels, length) or (batch, channels).

    Example:
        >>> import torch
        >>> from pvgenome import nn
        >>> nn.Exp0_1d()(torch.randn(2, 8, 50)).shape
        torch.Size([2, 8, 50])
    """

    dim = 1


class Log0_1d(Log0):
    """``Log0``, with its arguments, for (batch, channels, length) or (batch, channels).

    Example:
        >>> import torch
        >>> from pvgenome import nn
        >>> nn.Log0_1d()(torch.randn(2, 8, 50)).shape
        torch.Size([2, 8, 50])
    """

    dim = 1


class GyroBatchNorm1d(GyroBatchNorm):
    """``GyroBatchNorm``, with its arguments, for (batch, channels, length) or (batch, channels).

    Example:
        >>> import torch
        >>> from pvgenome import nn
        >>> nn.GyroBatchNorm1d(8)(torch.randn(2, 8, 50)).shape
        torch.Size([2, 8, 50])
    """

    dim = 1


class LorentzBatchNorm1d(LorentzBatchNorm):
    """``LorentzBatchNorm``, with its arguments, for (batch, channels, length) or (batch, channels).

    Example:
        >>> import torch
        >>> from pvgenome import nn
        >>> nn.LorentzBatchNorm1d(8)(torch.randn(2, 8, 50)).shape
        torch.Size([2, 8, 50])
    """

    dim = 1


class TangentBatchNorm1d(TangentBatchNorm):
    """``TangentBatchNorm``, with its arguments, for (batch, channels, length) or (batch, channels).

    Example:
        >>> import torch
        >>> from pvgenome import nn
        >>> nn.TangentBatchNorm1d(8)(torch.randn(2, 8, 50)).shape
        torch.Size([2, 8, 50])
    """

    dim = 1


class TangentActivation1d(TangentActivation):
    """``TangentActivation``, with its arguments, for (batch, channels, length) or (batch, channels).

    Example:
        >>> import torch
        >>> from pvgenome import nn
        >>> nn.TangentActivation1d("relu")(torch.randn(2, 8, 50)).shape
        torch.Size([2, 8, 50])
    """

    dim = 1


class GyroResidual1d(GyroResidual):
    """``GyroResidual``, with its arguments, for (batch, channels, length) or (batch, channels).

    Example:
        >>> import torch
        >>> from pvgenome import nn
        >>> nn.GyroResidual1d(nn.PVConv1d(8, 8, 3, padding=1))(torch.randn(2, 8, 50)).shape
        torch.Size([2, 8, 50])
    """

    dim = 1
