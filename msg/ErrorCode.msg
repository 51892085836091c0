# The values of `error_code` in every reply.
uint8 OK=0
uint8 INVALID_REQUEST=1   # an image or a number in the request cannot be used
uint8 INVALID_NAME=2      # empty, repeated, too long or taken
uint8 UNKNOWN_CATEGORY=3
uint8 TOO_FEW_VIEWS=4
uint8 TIMEOUT=5           # no frame came, or another node did not answer
uint8 BUSY=6              # another call is running
uint8 UNSUPPORTED=7       # the model's method cannot do this
uint8 NOT_READY=8         # this node, or one that it needs, is not active
uint8 WRONG_BACKBONE=9
uint8 STORE_FAILED=10     # the model could not be saved, and is as it was
uint8 OVER_LIMIT=11
uint8 NOTHING_TO_UNDO=12
uint8 CANCELED=13
uint8 NOT_FOUND=14        # frames came until the timeout, but none showed the object
uint8 NO_TRANSFORM=15     # the object was seen, but its pose cannot be given in that frame
uint8 INTERNAL=255
