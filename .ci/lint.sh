# Style and types. mypy reads the packages that the python stage installed.
source .ci/common.sh

install_listed project optional-dependencies lint
ruff check .
ruff format --check .
mypy
git ls-files '*.c' '*.h' '*.cpp' '*.hpp' | xargs clang-format --dry-run --Werror
