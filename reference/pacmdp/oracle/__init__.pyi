from .auditing import audit as audit
from .findings import Audit as Audit
from .findings import Failure as Failure
from .findings import Finding as Finding
from .logs import RunCheck as RunCheck
from .logs import check_run as check_run
from .vector_sets import vectors as vectors
from .vector_sets import vectors_schema as vectors_schema
