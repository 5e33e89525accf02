# docs/guides/install.md says how to use the image, and tools/clean_root.sh tests the scripts called here.

FROM debian:bookworm-slim AS build
WORKDIR /src
COPY tools/setup.sh tools/
COPY deploy/packages.txt deploy/
RUN tools/setup.sh
COPY . .
RUN tools/package.sh -DTWIND_TESTS=OFF

FROM debian:bookworm-slim
RUN --mount=from=build,source=/src,target=/src \
    /src/deploy/install_in_image.sh /src/build/twind_*.deb
USER 10001:10001
WORKDIR /var/lib/twind
ENTRYPOINT ["twind"]
CMD ["run", "/etc/twind/twins"]
