from .certificate import Certificate as Certificate
from .certificate import CertificateError as CertificateError
from .check import check_certificate as check_certificate
from .times import CharacteristicTime as CharacteristicTime
from .times import characteristic_time as characteristic_time
from .times import float_characteristic_time as float_characteristic_time
from .times import float_optimal_time as float_optimal_time
from .times import optimal_time as optimal_time
