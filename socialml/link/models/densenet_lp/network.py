"""torchvision's DenseNet, fitted to adjacency matrices and made quick to train."""

import torch
from torch import Tensor, nn
from torchvision.models import DenseNet

from socialml.nn.norm_relu import norm_relu
from socialml.nn.precision import fast_dtype, products_in


class MatrixDenseNet(DenseNet):
    def __init__(self, channels: int, growth_rate: int, blocks: list[int], pooling: str) -> None:
        super().__init__(growth_rate, tuple(blocks), 2 * growth_rate, bn_size=2, num_classes=1)
        # torchvision's first layer, for this number of channels instead of red, green and blue.
        first = nn.Conv2d(channels, 2 * growth_rate, 7, stride=2, padding=3, bias=False)
        nn.init.kaiming_normal_(first.weight)
        self.features.conv0 = first
        if pooling == "average":  # It keeps the number of links in a patch, which a maximum loses.
            self.features.pool0 = nn.AvgPool2d(2)
        self.to(memory_format=torch.channels_last)

    def forward(self, images: Tensor) -> Tensor:
        """[pairs, k, k, channels] → logits [pairs]"""
        dtype = fast_dtype(images.device) if self.training else torch.float32
        with products_in(dtype, images.device):
            maps = self._feature_maps(images.permute(0, 3, 1, 2).to(dtype))
            return self.classifier(maps.mean((2, 3))).squeeze(1)

    def _feature_maps(self, x: Tensor) -> Tensor:
        """torchvision's layers, with each normalisation and its ReLU as one."""
        layers = self.features
        x = layers.pool0(norm_relu(layers.norm0, layers.conv0(x)))
        for name, part in layers.named_children():
            if name.startswith("denseblock"):
                for layer in part.values():
                    narrow = layer.conv1(norm_relu(layer.norm1, x))
                    x = torch.cat([x, layer.conv2(norm_relu(layer.norm2, narrow))], 1)
            elif name.startswith("transition"):  # A mean and a 1×1 convolution commute.
                x = part.conv(part.pool(norm_relu(part.norm, x)))
        return norm_relu(layers.norm5, x)
