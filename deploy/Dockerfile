# Build from the repository's root: docker build -f deploy/Dockerfile -t pagetext .
# Add --target browser for an image that renders pages.
# Add --build-arg PACKAGES="tesseract-ocr tesseract-ocr-deu" for one that reads scans, with PAGETEXT_OCR_LANGUAGES.
FROM python:3.11-slim-bookworm AS server

ARG PACKAGES=""
RUN apt-get update \
 && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends nginx memcached $PACKAGES \
 && rm -rf /var/lib/apt/lists/*

RUN useradd --uid 10001 --user-group --no-create-home --shell /usr/sbin/nologin pagetext \
 && install -d -o pagetext -g pagetext -m 700 /var/lib/pagetext

RUN --mount=target=/source python3 -m venv /opt/pagetext \
 && /opt/pagetext/bin/pip install --no-cache-dir --constraint /source/requirements.lock /source

# The data dir is then /var/lib/pagetext.
ENV PATH=/opt/pagetext/bin:$PATH XDG_DATA_HOME=/var/lib
USER 10001:10001
VOLUME /var/lib/pagetext
EXPOSE 8000 8100
ENTRYPOINT ["pagetext"]
CMD ["cluster", "--host", "0.0.0.0"]

FROM server AS browser
USER root
RUN apt-get update \
 && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends chromium-headless-shell \
 && rm -rf /var/lib/apt/lists/*
ENV PAGETEXT_BROWSER=/usr/bin/chromium-headless-shell
USER 10001:10001

# The last stage is the default.
FROM server
