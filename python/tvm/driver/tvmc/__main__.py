import sys

from tvm.driver.tvmc.main import main

sys.exit(main())
