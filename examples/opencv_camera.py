"""Feed OpenCV frames to recall_ros through cv_bridge.

python3 opencv_camera.py --ros-args -p source:=clip.mp4   # without it, webcam 0
"""

from contextlib import suppress

import cv2
import rclpy
from cv_bridge import CvBridge
from rclpy.executors import ExternalShutdownException
from rclpy.node import Node
from sensor_msgs.msg import Image


class OpenCvCamera(Node):
    def __init__(self) -> None:
        super().__init__("opencv_camera")
        source = self.declare_parameter("source", "/dev/video0").value
        self._capture = cv2.VideoCapture(source)
        if not self._capture.isOpened():
            raise SystemExit(f"cannot open {source}")
        self._bridge = CvBridge()
        self._publisher = self.create_publisher(Image, "/recall/image", 1)
        self.create_timer(1 / 15, self._publish)

    def _publish(self) -> None:
        found, frame = self._capture.read()
        if not found:
            raise SystemExit("no more frames")
        message = self._bridge.cv2_to_imgmsg(frame, encoding="bgr8")
        message.header.stamp = self.get_clock().now().to_msg()
        message.header.frame_id = "camera"
        self._publisher.publish(message)


if __name__ == "__main__":
    rclpy.init()
    with suppress(KeyboardInterrupt, ExternalShutdownException):
        rclpy.spin(OpenCvCamera())
