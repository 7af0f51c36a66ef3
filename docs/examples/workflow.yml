# A GitHub Actions workflow. Save it as .github/workflows/audit.yml, with pacmdp checked out in vendor/pacmdp.
name: audit
on: [push, pull_request]
jobs:
  audit:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          submodules: true
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: pip install ./vendor/pacmdp
      - run: pacmdp audit --junit audit.xml --save failures -- python numpy_implementation.py
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: audit
          path: |
            audit.xml
            failures/
