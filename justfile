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
test-services:
    @test -x target/minio/bin/minio -a -x target/mysql/bin/mysqld || command -v micromamba > /dev/null || { echo "error: MinIO and MySQL are installed with micromamba, which is not on the PATH; install it, or put them at target/minio/bin/minio and target/mysql/bin/mysqld" >&2; exit 1; }
    test -x target/minio/bin/minio || micromamba create --quiet --yes --prefix "$PWD/target/minio" --override-channels --channel conda-forge minio-server
    test -x target/mysql/bin/mysqld || micromamba create --quiet --yes --prefix "$PWD/target/mysql" --override-channels --channel conda-forge mysql-server
    python3 -m venv target/services
    target/services/bin/pip install --quiet warcio==1.8.2
    PATH="$PWD/target/services/bin:$PWD/target/minio/bin:$PWD/target/mysql/bin:$PATH" cargo test --workspace --features service-tests --test e2e services::

# The tests on public corpora, read from $CREEL_CORPORA or else ../shared/corpora
corpus:
    cargo test --workspace --features corpus-tests --test e2e corpus:: -- --nocapture

# creel beside its peers (`just bench --help`), or by name: derived, monitor, history, frontier or large. This installs nginx and the peers
bench NAME="peers" *ARGS:
    (command -v nginx || test -x /usr/sbin/nginx) > /dev/null && test -x /usr/bin/time || bash .ci/apt-install nginx-light time
    python3 -m venv target/bench
    target/bench/bin/pip install --quiet -r bench/requirements-peers.txt
    cargo build --release
    target/bench/bin/python $(test -f bench/{{ NAME }}.py && echo bench/{{ NAME }}.py || echo bench/peers.py {{ NAME }}) {{ ARGS }}

# The whole story, in ./creel-demo
demo:
    cargo run --release -- demo
