FROM python:3.14-slim AS build
RUN pip install --no-cache-dir uv
WORKDIR /source
COPY . .
RUN UV_PROJECT_ENVIRONMENT=/opt/cyclades uv sync --no-dev --no-editable --no-cache

FROM python:3.14-slim
RUN useradd --uid 10001 --home-dir /data cyclades \
    && install --directory --owner cyclades --mode 700 /data /backups
COPY --from=build /opt/cyclades /opt/cyclades
ENV PATH=/opt/cyclades/bin:$PATH CYCLADES_HOME=/data CYCLADES_BACKUP_FOLDER=/backups
USER cyclades
WORKDIR /data
EXPOSE 8000
ENTRYPOINT ["cyclades"]
CMD ["serve", "--host", "0.0.0.0"]
