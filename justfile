# List the recipes
default:
    @just --list --unsorted

# What CI runs: formatting, lints and tests
check:
    bash .ci/run

# The tests that need only Rust and Postgres
test *ARGS:
    cargo test --workspace {{ ARGS }}

# The tests that need other programs, which this installs under target/
test-services *ARGS: (conda "minio" "minio-server" "minio") (conda "mysql" "mysql-server" "mysqld") (conda "temporal" "temporalio-cli" "temporal") (conda "postgres18" "postgresql=18" "initdb")
    python3 -m venv target/services
    target/services/bin/pip install --quiet warcio==1.8.2
    PATH="$PWD/target/services/bin:$PWD/target/minio/bin:$PWD/target/mysql/bin:$PWD/target/temporal/bin:$PATH" cargo test --workspace --features service-tests --test e2e services::{{ ARGS }}

[private]
conda FOLDER PACKAGE PROGRAM:
    @test -x target/{{ FOLDER }}/bin/{{ PROGRAM }} || command -v micromamba > /dev/null || { echo "error: {{ PACKAGE }} is installed with micromamba, which is not on the PATH; install that, or put the program at target/{{ FOLDER }}/bin/{{ PROGRAM }}" >&2; exit 1; }
    test -x target/{{ FOLDER }}/bin/{{ PROGRAM }} || micromamba create --quiet --yes --prefix "$PWD/target/{{ FOLDER }}" --override-channels --channel conda-forge {{ PACKAGE }}

# The tests on public corpora, read from $CREEL_CORPORA or else ../shared/corpora
corpus:
    cargo test --workspace --features corpus-tests --test e2e corpus:: -- --nocapture

# Installs from git and from the packaged crates, as an ordinary user, and runs each demo. `--debug` is quicker
test-install *ARGS:
    bash .ci/test-install {{ ARGS }}

# Faults at random moments until so many have struck. It mounts small disks, in a namespace of its own
soak FAULTS="500": (conda "minio" "minio-server" "minio")
    CREEL_FAULTS={{ FAULTS }} PATH="$PWD/target/minio/bin:$PATH" unshare --mount $(test $(id -u) = 0 || echo --map-current-user --keep-caps) cargo test --workspace --features soak --test e2e faults::soak

# Fuzzes each parser, or those named, for so many seconds. This installs cargo-fuzz under target/
fuzz SECONDS="60" *NAMES="html xml json csv sheet zip values source warc":
    test -x target/fuzz/bin/cargo-fuzz || cargo install --locked --debug --root target/fuzz cargo-fuzz
    for name in {{ NAMES }}; do mkdir -p target/fuzz/$name && CREEL_FUZZ=$name target/fuzz/bin/cargo-fuzz run --fuzz-dir .fuzz --sanitizer none --codegen-units 16 --features targets,libfuzzer-sys/link_libfuzzer parsers target/fuzz/$name .fuzz/seeds/$name -- -max_total_time={{ SECONDS }} -timeout=10 -artifact_prefix=target/fuzz/$name- || exit; done

# creel beside its peers (`just bench --help`), or by name: derived, monitor, history, backfill, frontier, large, limits or cluster. This installs nginx and the peers
bench NAME="peers" *ARGS:
    (command -v nginx || test -x /usr/sbin/nginx) > /dev/null && test -x /usr/bin/time || bash .ci/apt-install nginx-light time
    python3 -m venv target/bench
    target/bench/bin/pip install --quiet -r bench/requirements-peers.txt
    test {{ NAME }} != cluster || {{ just_executable() }} conda minio minio-server minio conda temporal temporalio-cli temporal
    cargo build --release {{ if NAME == "cluster" { "--features cluster" } else { "" } }}
    target/bench/bin/python $(test -f bench/{{ NAME }}.py && echo bench/{{ NAME }}.py || echo bench/peers.py {{ NAME }}) {{ ARGS }}

# The whole story, in ./creel-demo
demo:
    cargo run --release -- demo
