FROM python:3.11-slim

# For a GPU, build with the index of a CUDA version: https://pytorch.org/get-started/locally/
ARG TORCH_INDEX=https://download.pytorch.org/whl/cpu
ENV PIP_NO_CACHE_DIR=1 PIP_ROOT_USER_ACTION=ignore

WORKDIR /src
COPY constraints.txt .
RUN pip install --constraint constraints.txt --extra-index-url "$TORCH_INDEX" torch
COPY . .
RUN pip install --constraint constraints.txt ".[team]"

RUN useradd --uid 1000 --create-home argumark && install -d -o argumark -m 700 /data
USER 1000
WORKDIR /home/argumark
# Downloaded models are kept in the volume too, so that every worker shares one copy.
ENV ARGUMARK_HOME=/data HF_HOME=/data/hub PYTHONUNBUFFERED=1
VOLUME /data
EXPOSE 8000

CMD ["argumark", "serve", "--host", "0.0.0.0"]
