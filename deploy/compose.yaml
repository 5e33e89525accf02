# A broker, a noisy motor and its twin (docs/guides/install.md):
#
#   docker compose -f deploy/compose.yaml up --build
#   mosquitto_sub -t twind/motor1/state
name: twind

x-confined: &confined
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  restart: unless-stopped

services:
  broker:
    <<: *confined
    image: eclipse-mosquitto:2
    user: mosquitto
    volumes: ["./compose-broker.conf:/mosquitto/config/mosquitto.conf:ro"]
    # It asks for no password, so only this machine may reach it.
    ports: ["127.0.0.1:${MQTT_PORT:-1883}:1883"]

  twind:
    <<: *confined
    build: ..
    environment:
      TWIND_BROKER: mqtt://broker:1883
      TWIND_STORE: /var/lib/twind/twind.db
    volumes:
      - ../examples/motor/motor.toml:/etc/twind/twins/motor.toml:ro
      - store:/var/lib/twind
    tmpfs: ["/tmp:exec"]  # An FMU is unpacked and loaded there.
    depends_on: [broker]

  publisher:
    <<: *confined
    build: ..
    init: true
    entrypoint: [/usr/share/twind/examples/motor/publish_motor.sh, "mqtt://broker:1883"]
    tmpfs: [/tmp]
    depends_on: [broker, twind]

volumes:
  store:
