# An image whose only Vulkan driver is tilepipe: docker build -t tilepipe .
FROM rust:1-bookworm AS build
COPY . /source
RUN cargo install --locked --path /source/cli --root /built && /built/bin/tilepipe manifest --into /built/driver

FROM debian:bookworm-slim
RUN apt-get update && apt-get install -y --no-install-recommends libvulkan1 && rm -rf /var/lib/apt/lists/*
COPY --from=build /built/bin/tilepipe /usr/local/bin/
COPY --from=build /built/driver/ /usr/local/share/vulkan/icd.d/
CMD ["tilepipe", "info"]
