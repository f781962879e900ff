# The Python programs that exchange files with Taper in tests/exchange. It is not in libtorch.yml
# because conda-forge builds timm's torchvision only for this PyTorch.
name: python
channels:
  - conda-forge
  - nodefaults
dependencies:
  - pytorch-cpu=2.13.0
  - safetensors=0.8.0
  - tensorboard=2.20.0
  - timm=1.0.27
  - transformers=5.17.0
