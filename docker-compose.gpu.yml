# Gives the machine worker an NVIDIA GPU. The host needs the NVIDIA Container Toolkit. In .env:
#   COMPOSE_FILE=docker-compose.yml:docker-compose.gpu.yml
services:
  machine-worker:
    build:
      context: .
      args:
        # PyPI's torch for Linux is a CUDA build.
        TORCH_INDEX: ${TORCH_INDEX:-https://pypi.org/simple}
    deploy:
      resources:
        reservations:
          devices:
            - driver: nvidia
              count: 1
              capabilities: [gpu]
