"""ResNet-18 up to its pooled features, with the parameter names that published weights have."""

from torch import Tensor, nn

FEATURES = 512


class _Block(nn.Module):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        stride = outputs // inputs
        self.conv1, self.bn1 = nn.Conv2d(inputs, outputs, 3, stride, 1, bias=False), nn.BatchNorm2d(outputs)
        self.conv2, self.bn2 = nn.Conv2d(outputs, outputs, 3, 1, 1, bias=False), nn.BatchNorm2d(outputs)
        shortcut = [nn.Conv2d(inputs, outputs, 1, stride, bias=False), nn.BatchNorm2d(outputs)] if stride > 1 else []
        self.downsample = nn.Sequential(*shortcut)

    def forward(self, x: Tensor) -> Tensor:
        y: Tensor = self.bn2(self.conv2(self.bn1(self.conv1(x)).relu())) + self.downsample(x)
        return y.relu()


class ResNet18(nn.Module):
    """For ``small`` images, as CIFAR's are, the stem is one 3 x 3 convolution that keeps their size."""

    def __init__(self, *, small: bool) -> None:
        super().__init__()
        self.conv1 = nn.Conv2d(3, 64, 3, 1, 1, bias=False) if small else nn.Conv2d(3, 64, 7, 2, 3, bias=False)
        self.bn1, self.pool = nn.BatchNorm2d(64), nn.Identity() if small else nn.MaxPool2d(3, 2, 1)
        self.layer1, self.layer2, self.layer3, self.layer4 = (
            nn.Sequential(_Block(inputs, outputs), _Block(outputs, outputs))
            for inputs, outputs in [(64, 64), (64, 128), (128, 256), (256, FEATURES)]
        )

    def forward(self, images: Tensor) -> Tensor:
        """Bytes (batch, height, width, 3) -> (batch, 512). The colours are scaled as is usual for ImageNet."""
        x = images / 255
        x = ((x - x.new_tensor([0.485, 0.456, 0.406])) / x.new_tensor([0.229, 0.224, 0.225])).permute(0, 3, 1, 2)
        x = self.pool(self.bn1(self.conv1(x)).relu())
        for layer in (self.layer1, self.layer2, self.layer3, self.layer4):
            x = layer(x)
        features: Tensor = x.mean((2, 3))
        return features
