# Build from the repository's root: docker build -f deploy/Dockerfile -t kintag .
FROM python:3.12-slim AS build
COPY . /source
RUN python -m venv /opt/kintag && /opt/kintag/bin/pip install --no-cache-dir "/source[jxl,raw,s3]"

FROM python:3.12-slim
COPY --from=build /opt/kintag /opt/kintag
# A new volume takes its owner from the folder that it is mounted on.
RUN useradd --uid 10001 --create-home kintag \
    && install -d -o kintag -g kintag /data/home /data/cache /data/store
ENV PATH=/opt/kintag/bin:$PATH \
    KINTAG_HOME=/data/home \
    KINTAG_CACHE=/data/cache \
    HF_HOME=/data/cache/huggingface
USER kintag
WORKDIR /data/home
ENTRYPOINT ["kintag"]
CMD ["serve"]
