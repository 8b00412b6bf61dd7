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
test-services *ARGS: (conda "minio" "minio-server" "minio") (conda "mysql" "mysql-server" "mysqld") (conda "temporal" "temporalio-cli" "temporal")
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

# creel beside its peers (`just bench --help`), or by name: derived, monitor, history, frontier, large or cluster. This installs nginx and the peers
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
